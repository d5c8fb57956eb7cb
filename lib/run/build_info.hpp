// Which program this is. The source is generated at build time by lib/cmake/build_info.cmake.
#pragma once

namespace semipic {

const char* version();
/// The git commit, with "-dirty" after it if tracked files had changed; "unknown" outside a checkout.
const char* revision();
const char* compiler();

}  // namespace semipic
