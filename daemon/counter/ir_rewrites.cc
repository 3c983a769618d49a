#include "daemon/counter/ir_rewrites.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cstring>
#include <map>
#include <set>
#include <vector>

namespace hone::counter {
namespace {

constexpr const char* kProtectedTag = "hone.protected";
// A larger variable stays in memory in any case, so it is marked with one memset.
constexpr uint64_t kMostBytesMarkedByField = 1024;

// A scalar or a vector within a variable.
struct Field {
  uint64_t offset;
  llvm::Type* type;
};

struct TypeLayout {
  std::vector<Field> fields;  // Sorted by offset.
  bool has_union = false;     // If so, `fields` covers only one member of the union.
};

void AddFields(const llvm::DataLayout& data, llvm::Type* type, uint64_t offset,
               TypeLayout& layout) {
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    layout.has_union =
        layout.has_union || (record->hasName() && record->getName().startswith("union."));
    for (unsigned k = 0; k < record->getNumElements(); ++k) {
      AddFields(data, record->getElementType(k),
                offset + data.getStructLayout(record)->getElementOffset(k), layout);
    }
  } else if (type->isArrayTy()) {
    llvm::Type* element = type->getArrayElementType();
    for (uint64_t k = 0; k < type->getArrayNumElements(); ++k) {
      AddFields(data, element, offset + k * data.getTypeAllocSize(element), layout);
    }
  } else {
    layout.fields.push_back({offset, type});
  }
}

template <typename Kind>
std::vector<Kind*> AllOfKind(llvm::Module& module) {
  std::vector<Kind*> found;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* each = llvm::dyn_cast<Kind>(&instruction)) found.push_back(each);
    }
  }
  return found;
}

llvm::Value* ByteAt(llvm::IRBuilder<>& builder, llvm::Value* pointer, uint64_t offset) {
  llvm::Type* bytes = builder.getInt8PtrTy(pointer->getType()->getPointerAddressSpace());
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(),
                                            builder.CreateBitCast(pointer, bytes), offset);
}

// Declares and calls a marker. Its name is mangled like a built-in's, with the variable's name in
// place of the argument types.
llvm::Value* CallMarker(llvm::IRBuilder<>& builder, llvm::AllocaInst& variable, llvm::Type* type) {
  const std::string name = "_Z" + std::to_string(kUnwrittenMarker.size()) +
                           std::string(kUnwrittenMarker) + "." + variable.getName().str();
  llvm::Function* marker =
      llvm::Function::Create(llvm::FunctionType::get(type, /*isVarArg=*/false),
                             llvm::Function::ExternalLinkage, name, variable.getModule());
  marker->setDoesNotAccessMemory();
  marker->setDoesNotThrow();
  marker->setWillReturn();
  return builder.CreateCall(marker);
}

void MarkVariable(llvm::AllocaInst& variable) {
  const llvm::DataLayout& data = variable.getModule()->getDataLayout();
  llvm::Instruction* after = &variable;
  while (llvm::isa<llvm::AllocaInst>(after)) after = after->getNextNode();
  llvm::IRBuilder<> builder(after);
  const uint64_t size = data.getTypeAllocSize(variable.getAllocatedType());
  if (size > kMostBytesMarkedByField) {
    builder.CreateMemSet(&variable, CallMarker(builder, variable, builder.getInt8Ty()), size, {});
    return;
  }
  TypeLayout layout;
  AddFields(data, variable.getAllocatedType(), 0, layout);
  std::map<llvm::Type*, llvm::Value*> markers;
  for (auto [offset, type] : layout.fields) {
    // Clang loads and stores three elements as four.
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    if (vector != nullptr && vector->getNumElements() == 3) {
      type = llvm::FixedVectorType::get(vector->getElementType(), 4);
    }
    llvm::Value*& marker = markers[type];
    if (marker == nullptr) marker = CallMarker(builder, variable, type);
    llvm::Value* place = ByteAt(builder, &variable, offset);
    builder.CreateAlignedStore(marker, builder.CreateBitCast(place, type->getPointerTo()),
                               llvm::commonAlignment(variable.getAlign(), offset));
  }
}

void ClearPadding(llvm::MemCpyInst& copy) {
  const llvm::DataLayout& data = copy.getModule()->getDataLayout();
  const auto* cast = llvm::dyn_cast<llvm::BitCastOperator>(copy.getRawDest());
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
  if (cast == nullptr || length == nullptr ||
      copy.getDestAddressSpace() != oclgrind::AddrSpaceGlobal) {
    return;
  }
  llvm::Type* type = cast->getSrcTy()->getPointerElementType();
  if (!type->isSized() || data.getTypeAllocSize(type) != length->getZExtValue()) return;
  TypeLayout layout;
  AddFields(data, type, 0, layout);
  if (layout.has_union) return;
  llvm::IRBuilder<> builder(copy.getNextNode());
  builder.SetCurrentDebugLocation(copy.getDebugLoc());
  for (size_t k = 0; k < layout.fields.size(); ++k) {
    const uint64_t start = layout.fields[k].offset + data.getTypeStoreSize(layout.fields[k].type);
    const uint64_t end =
        k + 1 < layout.fields.size() ? layout.fields[k + 1].offset : length->getZExtValue();
    if (start >= end) continue;
    builder.CreateMemSet(ByteAt(builder, copy.getRawDest(), start), builder.getInt8(0), end - start,
                         {});
  }
}

bool IsShared(unsigned space) {
  return space != oclgrind::AddrSpacePrivate && space != oclgrind::AddrSpaceConstant;
}

void NarrowLoad(llvm::LoadInst& load) {
  auto* type = llvm::dyn_cast<llvm::FixedVectorType>(load.getType());
  if (type == nullptr || !load.hasOneUse() || !IsShared(load.getPointerAddressSpace())) return;
  llvm::IRBuilder<> builder(&load);
  llvm::Type* element = type->getElementType();
  const auto component = [&](uint64_t index) {
    llvm::Value* first = builder.CreateBitCast(
        load.getPointerOperand(), element->getPointerTo(load.getPointerAddressSpace()));
    return builder.CreateLoad(element, builder.CreateConstGEP1_64(element, first, index),
                              load.isVolatile());
  };
  std::set<uint64_t> used;
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(load.user_back())) {
    const uint64_t first = shuffle->getOperand(0) == &load ? 0 : type->getNumElements();
    for (const int place : shuffle->getShuffleMask()) {
      if (place >= 0 && place - first < type->getNumElements()) used.insert(place - first);
    }
  } else if (auto* extract = llvm::dyn_cast<llvm::ExtractElementInst>(load.user_back())) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(extract->getIndexOperand());
    if (index != nullptr) used.insert(index->getZExtValue());
  }
  if (used.empty() || used.size() == type->getNumElements()) return;
  llvm::Value* partial = llvm::Constant::getNullValue(type);
  for (const uint64_t index : used) {
    partial = builder.CreateInsertElement(partial, component(index), index);
  }
  load.replaceAllUsesWith(partial);
  load.eraseFromParent();
}

void ForEachLoadAndStore(llvm::Module& module, const auto& visit) {
  for (llvm::LoadInst* load : AllOfKind<llvm::LoadInst>(module)) visit(*load);
  for (llvm::StoreInst* store : AllOfKind<llvm::StoreInst>(module)) visit(*store);
}

}  // namespace

void MarkPrivateVariables(llvm::Module& module) {
  const auto run = [](oclgrind::WorkItem* /*item*/, const llvm::CallInst* /*call*/,
                      const std::string& /*name*/, const std::string& /*overload*/,
                      oclgrind::TypedValue& result, void* /*state*/) {
    std::memset(result.data, 0, size_t{result.size} * result.num);
  };
  oclgrind::workItemBuiltins[std::string(kUnwrittenMarker)] = {run, nullptr};
  for (llvm::MemCpyInst* copy : AllOfKind<llvm::MemCpyInst>(module)) ClearPadding(*copy);
  for (llvm::AllocaInst* variable : AllOfKind<llvm::AllocaInst>(module)) MarkVariable(*variable);
}

std::string MarkedVariable(const llvm::Instruction& marker) {
  const llvm::StringRef name = llvm::cast<llvm::CallInst>(marker).getCalledOperand()->getName();
  return name.split('.').second.ltrim('.').split('.').first.str();
}

void NarrowComponentLoads(llvm::Module& module) {
  for (llvm::LoadInst* load : AllOfKind<llvm::LoadInst>(module)) NarrowLoad(*load);
}

void KeepOutOfBoundsPrivateAccesses(llvm::Module& module) {
  const llvm::DataLayout& data = module.getDataLayout();
  ForEachLoadAndStore(module, [&](auto& access) {
    llvm::Value* pointer = access.getPointerOperand();
    int64_t offset = 0;
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(
        llvm::GetPointerBaseWithConstantOffset(pointer, offset, data));
    if (variable == nullptr) return;
    const uint64_t size = data.getTypeStoreSize(llvm::getLoadStoreType(&access));
    if (offset >= 0 && offset + size <= data.getTypeAllocSize(variable->getAllocatedType())) return;
    // SROA does not split a variable whose address is converted to an integer.
    llvm::IRBuilder<> builder(&access);
    llvm::Value* number = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
    access.setOperand(access.getPointerOperandIndex(),
                      builder.CreateIntToPtr(number, pointer->getType()));
  });
}

void ProtectSharedAccesses(llvm::Module& module) {
  ForEachLoadAndStore(module, [&](auto& access) {
    if (access.isVolatile() || !IsShared(access.getPointerAddressSpace())) return;
    access.setVolatile(true);
    access.setMetadata(kProtectedTag, llvm::MDNode::get(module.getContext(), {}));
  });
}

void UnprotectSharedAccesses(llvm::Module& module) {
  ForEachLoadAndStore(module, [](auto& access) {
    if (access.getMetadata(kProtectedTag) != nullptr) access.setVolatile(false);
  });
}

void SeparatePhisFromCalls(llvm::Module& module) {
  llvm::Constant* zero = llvm::ConstantInt::get(llvm::Type::getInt8Ty(module.getContext()), 0);
  for (llvm::CallInst* call : AllOfKind<llvm::CallInst>(module)) {
    if (!llvm::isa_and_nonnull<llvm::PHINode>(call->getPrevNode())) continue;
    llvm::CastInst::Create(llvm::Instruction::BitCast, zero, zero->getType(), "", call);
  }
}

}  // namespace hone::counter
