// PETSc's life, errors, objects and options, in C++ terms. Only the plug-in includes this.
#pragma once

#include <petscksp.h>

#include <array>
#include <string>
#include <type_traits>

#include "lib/core/error.hpp"

namespace semipic::petsc {

static_assert(std::is_same_v<PetscScalar, double>, "semipic needs a real, double-precision PETSc");

inline void check(PetscErrorCode code) {
  if (code == 0) return;
  const char* general = nullptr;
#if PETSC_VERSION_GE(3, 25, 0)
  const char* specific = nullptr;
#else
  char* specific = nullptr;
#endif
  PetscErrorMessage(code, &general, &specific);
  const char* text = specific != nullptr && *specific != 0 ? specific : general;
  throw Failure(std::string("PETSc: ") + (text != nullptr ? text : "unknown error"));
}

/// MPI is running. PETSc gets a duplicate communicator, since it changes the error handler of its own; and it
/// keeps away from our signals and from any `petscrc`, which would change the solver unannounced.
inline void start(bool many_ranks) {
  if (PetscInitializeCalled == PETSC_TRUE) return;
  MPI_Comm_dup(many_ranks ? MPI_COMM_WORLD : MPI_COMM_SELF, &PETSC_COMM_WORLD);
  static constexpr std::array<const char*, 4> words{"semipic", "-skip_petscrc", "-no_signal_handler",
                                                    nullptr};
  int count = words.size() - 1;
  char** arguments = const_cast<char**>(words.data());
  check(PetscInitialize(&count, &arguments, nullptr, nullptr));
  check(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));

  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
  const auto finalize = [](MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
    return static_cast<int>(PetscFinalize());
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalize, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

/// Owns a PETSc object.
template <class Object, PetscErrorCode (*destroy)(Object*)>
class Handle {
 public:
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { destroy(&object_); }

  operator Object() const { return object_; }
  Object* out() { return &object_; }

 private:
  Object object_ = nullptr;
};

inline bool has_type(void* object, const char* type) {
  PetscBool same = PETSC_FALSE;
  check(PetscObjectTypeCompare(static_cast<PetscObject>(object), type, &same));
  return same == PETSC_TRUE;
}

/// While it lives PETSc reads these options alone, and so none from the environment.
class OptionsInForce {
 public:
  explicit OptionsInForce(PetscOptions options) { check(PetscOptionsPush(options)); }
  OptionsInForce(const OptionsInForce&) = delete;
  OptionsInForce& operator=(const OptionsInForce&) = delete;
  ~OptionsInForce() { PetscOptionsPop(); }
};

/// The options that nothing has read, each after a space.
inline std::string names_left(PetscOptions options) {
  PetscInt count = 0;
  char** names = nullptr;
  char** values = nullptr;
  check(PetscOptionsLeftGet(options, &count, &names, &values));
  std::string list;
  for (PetscInt i = 0; i < count; ++i) list += std::string(" -") + names[i];
  check(PetscOptionsLeftRestore(options, &count, &names, &values));
  return list;
}

}  // namespace semipic::petsc
