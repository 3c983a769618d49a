// Calls one of four OpenCL libraries, which the first argument names, and prints a digest of the
// results. It knows nothing of Hone.

#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL

#include <clFFT.h>
#include <clblast_c.h>

#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

namespace {

namespace compute = boost::compute;
using Floats = std::vector<float>;

Floats RandomFloats(size_t count) {
  static std::mt19937 random(1);
  Floats values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>()(random);
  return values;
}

void PrintDigest(const Floats& values) {
  const std::string bytes(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  std::cout << std::hash<std::string>()(bytes) << "\n";
}

void PrintDigest(const compute::vector<float>& values) {
  Floats copy(values.size());
  compute::copy(values.begin(), values.end(), copy.begin());
  PrintDigest(copy);
}

void RunClBlast() {
  constexpr size_t kSide = 300;
  const compute::vector<float> a(RandomFloats(kSide * kSide));
  const compute::vector<float> b(RandomFloats(kSide * kSide));
  const compute::vector<float> c(RandomFloats(kSide * kSide));
  cl_command_queue queue = compute::system::default_queue();
  for (const float alpha : {1.0F, 2.0F, 0.25F}) {
    CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, kSide, kSide, kSide,
                 alpha, a.get_buffer().get(), 0, kSide, b.get_buffer().get(), 0, kSide, 0.5F,
                 c.get_buffer().get(), 0, kSide, &queue, nullptr);
    CLBlastSaxpy(c.size(), alpha, a.get_buffer().get(), 0, 1, c.get_buffer().get(), 0, 1, &queue,
                 nullptr);
    PrintDigest(c);
  }
}

void RunClFft() {
  const std::vector<size_t> lengths = {512, 256};
  clfftSetupData setup;
  clfftInitSetupData(&setup);
  clfftSetup(&setup);
  clfftPlanHandle plan = 0;
  clfftCreateDefaultPlan(&plan, compute::system::default_context(), CLFFT_2D, lengths.data());
  cl_command_queue queue = compute::system::default_queue();
  for (const clfftDirection direction : {CLFFT_FORWARD, CLFFT_BACKWARD, CLFFT_FORWARD}) {
    const compute::vector<float> data(RandomFloats(2 * lengths[0] * lengths[1]));
    cl_mem memory = data.get_buffer().get();
    clfftEnqueueTransform(plan, direction, 1, &queue, 0, nullptr, nullptr, &memory, nullptr,
                          nullptr);
    PrintDigest(data);
  }
  clfftDestroyPlan(&plan);
  clfftTeardown();
}

void RunBoostCompute() {
  for (int step = 0; step < 3; ++step) {
    compute::vector<float> values(RandomFloats(1 << 18));
    compute::vector<float> sums(values.size());
    compute::transform(values.begin(), values.end(), values.begin(), compute::sqrt<float>());
    compute::inclusive_scan(values.begin(), values.end(), sums.begin());
    compute::reduce(values.begin(), values.end(), sums.begin());
    compute::sort(values.begin(), values.end());
    PrintDigest(values);
    PrintDigest(sums);
  }
}

void RunViennaCl() {
  constexpr unsigned kRows = 1 << 16;
  std::vector<std::map<unsigned, float>> rows(kRows);
  for (unsigned k = 0; k < kRows; ++k) {
    rows[k] = {{k, 2.1F}, {(k + 1) % kRows, -1.0F}, {(k + kRows - 1) % kRows, -1.0F}};
  }
  viennacl::compressed_matrix<float> sparse(kRows, kRows);
  viennacl::copy(rows, sparse);
  Floats values = RandomFloats(kRows);
  viennacl::vector<float> b(kRows);
  viennacl::copy(values, b);
  viennacl::copy(viennacl::linalg::solve(sparse, b, viennacl::linalg::cg_tag(1e-5, 20)), values);
  PrintDigest(values);

  viennacl::matrix<float> dense(256, 256);
  viennacl::fast_copy(values.data(), values.data() + values.size(), dense);
  const viennacl::matrix<float> square = viennacl::linalg::prod(dense, dense);
  viennacl::fast_copy(square, values.data());
  PrintDigest(values);
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> libraries = {{"clblast", RunClBlast},
                                                       {"clfft", RunClFft},
                                                       {"boost", RunBoostCompute},
                                                       {"viennacl", RunViennaCl}};
  if (count != 2 || libraries.count(arguments[1]) == 0) {
    std::cerr << "usage: libraries clblast|clfft|boost|viennacl\n";
    return 2;
  }
  libraries.at(arguments[1])();
}
