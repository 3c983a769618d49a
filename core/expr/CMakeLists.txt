hone_library(expr
  SOURCES arithmetic.cc block.cc evaluator.cc expression.cc functions.cc lexer.cc parser.cc
          random.cc value.cc work_limit.cc
  USES hone_base absl::span Boost::headers)
