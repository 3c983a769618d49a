#include "daemon/counter/compiler.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/workload/source/source.h"
#include "daemon/counter/ir_rewrites.h"
#include "hone/counter/shim_source.h"

namespace hone::counter {
namespace {

// The LLVM passes for counting. They leave out instcombine and indvars, which produce intrinsics
// and odd integer widths that Oclgrind cannot interpret.
constexpr const char* kCountPasses =
    "always-inline,function(sroa,early-cse,simplifycfg,loop-mssa(loop-rotate,licm),"
    "loop(loop-unroll-full),instsimplify,simplifycfg,loop(loop-unroll-full),sroa,gvn,instsimplify,"
    "adce,simplifycfg)";

// The passes for a race check. Only kUnrollingPasses and kResplittingPasses could move a shared
// access, so they run while those accesses are protected.
constexpr const char* kSplittingPasses = "function(sroa,early-cse)";
constexpr const char* kUnrollingPasses =
    "function(simplifycfg,loop-mssa(loop-rotate,licm),loop(loop-unroll-full),instsimplify,"
    "simplifycfg,loop(loop-unroll-full),instsimplify,simplifycfg,adce)";
constexpr const char* kResplittingPasses = "function(sroa,instsimplify,simplifycfg)";
constexpr const char* kCleaningPasses = "function(early-cse<memssa>,instsimplify,adce)";

// Keeps only the -D and -U options. The others may be a vendor's own, which Oclgrind would reject.
std::string MacroOptions(const std::string& options) {
  std::string kept;
  bool takes_next = false;
  for (const absl::string_view word : absl::StrSplit(options, ' ', absl::SkipEmpty())) {
    if (takes_next || absl::StartsWith(word, "-D") || absl::StartsWith(word, "-U")) {
      absl::StrAppend(&kept, " ", word);
    }
    const bool in_quotes = std::ranges::count(kept, '"') % 2 == 1;
    takes_next = in_quotes || word == "-D" || word == "-U";
  }
  return kept;
}

// Returns shim.cl, and the device's sub-group extension macros, by which sources choose their code.
std::string Shim(const v1::Device& device) {
  std::string shim = kShimSource;
  for (const std::string& extension : device.extensions()) {
    if (!absl::StrContains(extension, "subgroup")) continue;
    absl::StrAppend(&shim, "#undef ", extension, "\n#define ", extension, " 1\n");
  }
  return shim;
}

absl::Status BuildError(const std::string& log) {
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    const size_t error = line.find(": error: ");
    if (error == absl::string_view::npos) continue;
    if (absl::StrContains(line.substr(error), "asm")) {
      return absl::UnimplementedError(absl::StrCat(
          "Oclgrind cannot run inline assembly, such as PTX (", line.substr(0, error), ")"));
    }
    return absl::UnimplementedError(absl::StrCat("Oclgrind cannot build it: ", line));
  }
  return absl::UnimplementedError("Oclgrind cannot build it: " + log.substr(0, log.find('\n')));
}

absl::StatusOr<std::vector<unsigned char>> Bitcode(const oclgrind::Context& context,
                                                   const std::string& source,
                                                   const std::string& options) {
  oclgrind::Program program(&context, source);
  if (!program.build(oclgrind::Program::BUILD, ("-cl-opt-disable -w" + options).c_str())) {
    // Oclgrind's log ignores #line, as NVIDIA's does.
    return BuildError(RestoreLineNumbers(
        absl::StrReplaceAll(program.getBuildLog(), {{"input.cl:", "<kernel>:"}}), source));
  }
  std::vector<unsigned char> bitcode(program.getBinarySize());
  program.getBinary(bitcode.data());
  return bitcode;
}

void AllowOptimizing(llvm::Function& function, bool for_check) {
  function.removeFnAttr(llvm::Attribute::OptimizeNone);
  function.removeFnAttr(llvm::Attribute::NoInline);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
  // This keeps most passes from adding speculative loads, which would be counted.
  function.addFnAttr(llvm::Attribute::SanitizeThread);
  if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !for_check) return;
  // Inlining turns noalias into intrinsics that Oclgrind lacks, and lets values cross barriers.
  for (llvm::Argument& argument : function.args()) argument.removeAttr(llvm::Attribute::NoAlias);
}

absl::Status RunPasses(llvm::Module& module, const char* passes) {
  const std::unique_ptr<LLVMOpaquePassBuilderOptions, decltype(&LLVMDisposePassBuilderOptions)>
      options(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  if (LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&module), passes, nullptr, options.get())) {
    LLVMConsumeError(error);
    return absl::UnimplementedError("this LLVM lacks a pass that the counter needs");
  }
  return absl::OkStatus();
}

absl::Status OptimizeForCheck(llvm::Module& module) {
  MarkPrivateVariables(module);
  NarrowComponentLoads(module);
  HONE_RETURN_IF_ERROR(RunPasses(module, "always-inline"));
  KeepOutOfBoundsPrivateAccesses(module);
  HONE_RETURN_IF_ERROR(RunPasses(module, kSplittingPasses));
  ProtectSharedAccesses(module);
  HONE_RETURN_IF_ERROR(RunPasses(module, kUnrollingPasses));
  KeepOutOfBoundsPrivateAccesses(module);
  HONE_RETURN_IF_ERROR(RunPasses(module, kResplittingPasses));
  UnprotectSharedAccesses(module);
  return RunPasses(module, kCleaningPasses);
}

absl::Status Optimize(llvm::Module& module, bool for_check) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) AllowOptimizing(function, for_check);
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr && call->isInlineAsm()) {
        return absl::UnimplementedError("Oclgrind cannot run inline assembly, such as PTX");
      }
    }
  }
  HONE_RETURN_IF_ERROR(for_check ? OptimizeForCheck(module) : RunPasses(module, kCountPasses));
  SeparatePhisFromCalls(module);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<oclgrind::Program>> Compile(const oclgrind::Context& context,
                                                           const v1::Plan& plan,
                                                           const v1::Device& device,
                                                           bool for_check) {
  if (!plan.target().empty()) {
    return absl::UnimplementedError("Oclgrind cannot run code for the target " + plan.target());
  }
  const std::string options = MacroOptions(plan.build_options());
  // Try OpenCL C 1.2 first, whatever the plan asks for, since Oclgrind has no generic pointers.
  auto bitcode = Bitcode(context, Shim(device) + plan.source(), options);
  const auto retry = [&](const std::string& source, const std::string& more) {
    if (auto other = Bitcode(context, source, options + more); other.ok()) bitcode = *other;
  };
  if (!bitcode.ok() && absl::StrContains(plan.build_options(), "-cl-std=")) {
    retry(Shim(device) + plan.source(), " -cl-std=CL2.0");
  }
  // The source may define the sub-group functions itself, which clashes with the shim.
  if (!bitcode.ok() && absl::StrContains(plan.source(), "sub_group")) retry(plan.source(), "");
  HONE_RETURN_IF_ERROR(bitcode.status());

  using Bytes = std::unique_ptr<LLVMOpaqueMemoryBuffer, decltype(&LLVMDisposeMemoryBuffer)>;
  const Bytes plain(LLVMCreateMemoryBufferWithMemoryRange(
                        reinterpret_cast<const char*>(bitcode->data()), bitcode->size(), "", 0),
                    LLVMDisposeMemoryBuffer);
  llvm::LLVMContext llvm_context;
  LLVMModuleRef parsed = nullptr;
  if (LLVMParseBitcodeInContext2(llvm::wrap(&llvm_context), plain.get(), &parsed) != 0) {
    return absl::UnimplementedError("LLVM cannot read what Oclgrind built");
  }
  const std::unique_ptr<llvm::Module> module(llvm::unwrap(parsed));
  HONE_RETURN_IF_ERROR(Optimize(*module, for_check));
  const Bytes optimized(LLVMWriteBitcodeToMemoryBuffer(parsed), LLVMDisposeMemoryBuffer);
  std::unique_ptr<oclgrind::Program> program(oclgrind::Program::createFromBitcode(
      &context, reinterpret_cast<const unsigned char*>(LLVMGetBufferStart(optimized.get())),
      LLVMGetBufferSize(optimized.get())));
  if (program == nullptr) return absl::UnimplementedError("Oclgrind cannot load the optimized IR");
  return program;
}

}  // namespace hone::counter
