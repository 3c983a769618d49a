// The names under which the adapter looks for its libraries, in LD_LIBRARY_PATH.

#ifndef HONE_CLIENT_LAYER_ADAPTER_H_
#define HONE_CLIENT_LAYER_ADAPTER_H_

namespace hone::layer {

inline constexpr const char* kLayerName = "libhone_layer.so";
inline constexpr const char* kHostLoaderName = "libhone_host_loader.so";

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_ADAPTER_H_
