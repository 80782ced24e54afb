// A copy to the host whose size counts elements, and not bytes.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

void check_download_size(const Copy& copy, const Region& from, Place place);

}  // namespace cuda_host::watched
