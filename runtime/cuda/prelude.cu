// Precedes every source. CUDA has no call that gives the types of a kernel's parameters, but NVRTC
// gives the lowered name of any instance of a template. So these put the types and their sizes in
// the name of an instance of __describe. The names are reserved ones, which no macro may have.

namespace __hone {

template <typename __T> char (&__SizePlusOne(char (*)[sizeof(__T)]))[sizeof(__T) + 1];
template <typename __T> char (&__SizePlusOne(...))[1];

template <typename __T> struct __Pointee { enum { __size = 0 }; };
template <typename __T> struct __Pointee<__T*> { enum { __size = sizeof(__SizePlusOne<__T>(0)) - 1 }; };

template <int __size, int __pointee_size, typename __T> struct __Parameter {};
template <typename... __T> struct __List {};

template <typename... __T>
__List<__Parameter<sizeof(__T), __Pointee<__T>::__size, __T>...> __ParametersOf(void (*)(__T...));

// A variable is described as a pointer to its elements, with the size of the whole.
template <typename __T> struct __Element { using __type = __T; };
template <typename __T, size_t __n> struct __Element<__T[__n]> : __Element<__T> {};
template <typename __T, typename __E = typename __Element<__T>::__type>
__Parameter<sizeof(__T), sizeof(__E), __E*> __TypeOf(__T*);

template <typename __T> __global__ void __describe() {}

}  // namespace __hone

// Under nvcc every source has these.
#define INFINITY __builtin_bit_cast(float, 0x7F800000)
#define NAN __builtin_bit_cast(float, 0x7FC00000)
