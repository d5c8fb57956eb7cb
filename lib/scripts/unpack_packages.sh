#!/usr/bin/env bash
# unpack_packages.sh FOLDER PACKAGE...: installs Debian or Ubuntu packages, and those they need, without root.
# They are unpacked under FOLDER/root, and FOLDER/env is written for the shell to source.
set -euo pipefail
shopt -s nullglob
folder=$1
shift
root=$folder/root
triplet=$(uname -m)-linux-gnu
libraries=$root/usr/lib/$triplet

download() {
  mkdir -p "$folder"/apt/{lists,archives}/partial "$root"/usr/{bin,lib}
  ln -sfn usr/lib "$root/lib"
  local apt=(apt-get -qq -o Debug::NoLocking=1 -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt")
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "$@"
  for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
    rm "$package"
  done
}

# What the packages' install scripts would have chosen among alternatives.
choose_alternatives() {
  local pair
  for pair in c++:g++ cc:gcc mpicxx:mpicxx.openmpi mpicc:mpicc.openmpi mpiexec:mpiexec.openmpi mpirun:mpirun.openmpi; do
    [[ ! -e $root/usr/bin/${pair#*:} ]] || ln -sf "${pair#*:}" "$root/usr/bin/${pair%:*}"
  done
  [[ ! -e $libraries/pkgconfig/hdf5-serial.pc ]] || ln -sf hdf5-serial.pc "$libraries/pkgconfig/hdf5.pc"
}

# A link may mean a file that is here, or one that the system already had.
mend_links() {
  local link target
  while IFS= read -r link; do
    target=$(readlink "$link")
    [[ $target == /* ]] || target=$(realpath -ms "$(dirname "$link")/$target")
    target=${target#"$root"}
    if [[ -e $root$target || -L $root$target ]]; then ln -sfn "$root$target" "$link"; else ln -sfn "$target" "$link"; fi
  done < <(find "$root/usr" -xtype l -o -type l -lname '/*')
}

# Linker scripts and build descriptions name absolute paths; those that are here get the prefix.
mend_paths() {
  local file path
  for file in "$libraries"/lib{c,m}.so "$libraries"/pkgconfig/*.pc "$root"/usr/bin/h5cc "$root"/usr/share/openmpi/*-data.txt; do
    [[ -f $file && ! -L $file ]] || continue
    while IFS= read -r path; do
      [[ ! -e $root$path || -e $path ]] || sed -i -E "s#(^|[ =\"]|-I|-L)$path([ \"]|\$)#\1$root$path\2#g" "$file"
    done < <(grep -oE '(^|[ ="]|-I|-L)/(usr/)?(lib|include)[A-Za-z0-9_./+-]*' "$file" | grep -oE '/.*' | sort -u)
  done
}

write_environment() {
  local headers="-idirafter $root/usr/include -idirafter $root/usr/include/$triplet" wheel
  echo "export PATH=\"$root/usr/bin:\$PATH\" CMAKE_PREFIX_PATH=\"$root/usr\""
  echo "export LD_LIBRARY_PATH=\"$libraries\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}\" LIBRARY_PATH=\"$libraries\""
  echo "export PKG_CONFIG_PATH=\"$libraries/pkgconfig:$root/usr/share/pkgconfig\""
  echo "export CFLAGS=\"$headers\" CXXFLAGS=\"$headers\" CUDAFLAGS=\"-I$root/usr/include\""
  [[ ! -e $root/usr/bin/mpicxx ]] || echo "export OPAL_DESTDIR=\"$root\" PMIX_DESTDIR=\"$root\""
  for wheel in "$root"/usr/share/python-wheels/pip-*.whl; do echo "export SEMIPIC_PIP_WHEEL=\"$wheel\""; done
}

download "$@"
choose_alternatives
mend_links
mend_paths
write_environment >"$folder/env"
