#include "lib/data/field.hpp"

#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

/// Calls `visit(stored value, host component, global point)` for each owned value of a host copy of `field`.
template <class T, class Visit>
void visit_owned(const Field& field, std::vector<std::byte>& copy, const Visit& visit) {
  const Layout& layout = field.layout();
  const FieldView<T> view{reinterpret_cast<T*>(copy.data()), layout.size(), field.width()};
  for (int component = 0; component < field.planes() * field.width(); ++component) {
    for_each_point(field.owned(), [&](Int3 p) {
      T* block = view.block(component / field.width(), layout.index(p));
      visit(block[component % field.width()], component, layout.first + p);
    });
  }
}

}  // namespace

Field::Field(Executor& exec, const Layout& layout, Location location, Scalar scalar, int planes, int width)
    : layout_(layout),
      location_(location),
      planes_(planes),
      width_(width),
      values_(exec, scalar, layout.size() * planes * width) {
  zero();
}

HostField Field::download() const {
  HostField host(owned(), planes_ * width_, layout_.first);
  std::vector<std::byte> copy = bytes().download();
  with_scalar(scalar(), [&]<class T>(T) {
    visit_owned<T>(*this, copy, [&](T value, int component, Int3 point) { host(component, point) = value; });
  });
  return host;
}

void Field::upload(const HostField& host) {
  std::vector<std::byte> copy(bytes().size());
  with_scalar(scalar(), [&]<class T>(T) {
    visit_owned<T>(*this, copy, [&](T& value, int component, Int3 point) {
      value = static_cast<T>(host(component, point));
    });
  });
  bytes().upload(copy);
}

}  // namespace semipic
