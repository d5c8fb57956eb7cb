// Quantities as people read them.
#pragma once

#include <string>

namespace semipic {

/// Such as "340 us", "12.5 s" or "2 h 05 min".
std::string format_duration(double seconds);
/// Such as "512 B" or "1.25 GB", in powers of 1000.
std::string format_bytes(double bytes);

}  // namespace semipic
