// Quantities as people read them.
#pragma once

#include <string>

namespace semipic {

/// Such as "340 us", "12.5 s" or "2 h 05 min".
std::string format_duration(double seconds);

}  // namespace semipic
