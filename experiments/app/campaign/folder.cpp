#include "experiments/app/campaign/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <fstream>
#include <set>
#include <thread>

#include "experiments/app/campaign/table.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"
#include "lib/io/files.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic::matrix {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t fingerprint_digits = 16;
constexpr std::size_t longest_slug = 80;

/// ASCII letters and digits, joined by single underscores.
std::string slug_of(const std::string& label) {
  std::string slug;
  for (const char letter : label.substr(0, longest_slug)) {
    const bool keep = letter != '_' && is_plain_name(std::string_view(&letter, 1));
    if (keep || (!slug.empty() && slug.back() != '_')) slug += keep ? letter : '_';
  }
  return slug.empty() ? "run" : slug.substr(0, slug.find_last_not_of('_') + 1);
}

/// Run folders are named SLUG-FINGERPRINT, with .N after it from the second repeat on. Empty for other names.
std::string fingerprint_in(const fs::path& folder) {
  const std::string stem = folder.stem();
  const std::string digits = stem.substr(stem.rfind('-') + 1);
  const bool matches = digits != stem && digits.size() == fingerprint_digits &&
                       digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  return matches ? digits : "";
}

std::vector<fs::path> run_folders_in(const fs::path& runs) {
  std::vector<fs::path> folders;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(runs, absent)) {
    if (!fingerprint_in(entry.path()).empty()) folders.push_back(entry.path());
  }
  return folders;
}

/// A file system without locks counts as free.
bool is_locked_by_another(const RawDescriptor& file, int kind = LOCK_EX) {
  return flock(file.number(), kind | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/// Between machines, NFS locks only a file that is open for writing.
RawDescriptor open_lock(const fs::path& matrix, const std::string& name) {
  return RawDescriptor(
      open((shards_folder(matrix) / (name + ".lock")).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
}

}  // namespace

MatrixFolder::MatrixFolder(const fs::path& path, const std::string& matrix_name, bool overwrite)
    : path_(path), overwrite_(overwrite) {
  if (path.empty()) return;
  if (fs::exists(record_path(path))) {
    throw BadInput(fmt::format("{} holds a single run; choose another folder for the matrix", path.string()));
  }
  if (overwrite) return;
  if (fs::exists(path / "results.json") || fs::exists(path / "results.csv")) {
    // A damaged table of our own is rebuilt from the runs.
    const Json name = read_json_object(path / "results.json").value("name", Json());
    if (name.is_string() ? name != matrix_name : run_folders_in(path / "runs").empty()) {
      throw BadInput(
          fmt::format("{} holds results that are not those of \"{}\"; choose another folder, or "
                      "replace them with --overwrite",
                      path.string(), excerpt(matrix_name)));
    }
  }
  for (const fs::path& folder : run_folders_in(path / "runs")) {
    names_by_fingerprint_.emplace(fingerprint_in(folder), folder.stem());
  }
}

void MatrixFolder::protect(const fs::path& initial_state) const {
  if (!overwrite_ || initial_state.empty()) return;
  for (const fs::path& folder : run_folders_in(path_ / "runs")) {
    if (*fs::relative(initial_state, folder).begin() == "..") continue;
    throw BadInput(fmt::format(
        "initial_state: {} is one of the results that --overwrite would remove; choose another folder",
        initial_state.string()));
  }
}

void MatrixFolder::claim(const std::optional<Shard>& shard) {
  const int kind = shard ? LOCK_SH : LOCK_EX;
  create_folder(path_ / "runs");
  matrix_lock_ = RawDescriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (is_locked_by_another(matrix_lock_, kind)) {
    throw BadInput(fmt::format("another semipic matrix is writing to {}", path_.string()));
  }
  if (shard) {
    create_folder(shards_folder(path_));
    shard_lock_ = open_lock(path_, shard->name());
    if (is_locked_by_another(shard_lock_)) {
      throw BadInput(
          fmt::format("--shard: {}/{} is already running in {}", shard->index, shard->count, path_.string()));
    }
  }
  // Children inherit this lock, so it outlives a killed matrix for as long as its last run does.
  runs_lock_ = RawDescriptor(open((path_ / "runs").c_str(), O_RDONLY));
  if (is_locked_by_another(runs_lock_, kind)) {
    fmt::print(stderr, "waiting for a run that an earlier matrix left going in {}\n", path_.string());
    flock(runs_lock_.number(), kind);
  }
  if (overwrite_) clear();
}

std::optional<RawDescriptor> MatrixFolder::lock(const std::string& name,
                                                const std::function<bool()>& stop) const {
  RawDescriptor file = open_lock(path_, name);
  while (is_locked_by_another(file)) {
    if (stop()) return {};
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return file;
}

void MatrixFolder::clear() const {
  for (const fs::path& file : files_in(shards_folder(path_))) {
    const bool is_outcomes =
        file.extension() == ".json" && file.stem().string().find("_of_") != std::string::npos;
    if (is_outcomes || file.extension() == ".lock") fs::remove(file);
  }
  for (const fs::path& folder : run_folders_in(path_ / "runs")) fs::remove_all(folder);
  for (const char* file : {"results.json", "results.csv", "report.html"}) fs::remove(path_ / file);
}

fs::path MatrixFolder::run_folder(const Job& job, int repeat) const {
  std::string name = fmt::format("{}-{}", slug_of(job.label), job.fingerprint);
  const auto [first, last] = names_by_fingerprint_.equal_range(job.fingerprint);
  if (first != last && std::none_of(first, last, [&](const auto& known) { return known.second == name; })) {
    name = first->second;
  }
  return fs::path("runs") / (repeat == 0 ? name : fmt::format("{}.{}", name, repeat + 1));
}

void MatrixFolder::keep_earlier_table(const std::vector<std::string>& run_folders) const {
  const std::set<Json> kept(run_folders.begin(), run_folders.end());
  const Json rows = read_json_object(path_ / "results.json").value("rows", Json::array());
  const auto is_dropped = [&](const Json& row) {
    return row.is_object() && row.value("status", Json()) == "ok" &&
           !kept.contains(row.value("folder", Json()));
  };
  if (std::none_of(rows.begin(), rows.end(), is_dropped)) return;
  const auto copy = [&](int number) { return path_ / "previous" / fmt::format("results_{}.json", number); };
  int number = 1;
  while (fs::exists(copy(number))) ++number;
  create_folder(path_ / "previous");
  fs::rename(path_ / "results.json", copy(number));
  std::error_code absent;
  fs::rename(path_ / "results.csv", copy(number).replace_extension(".csv"), absent);
  fmt::print("The matrix has changed; its earlier table is now {}\n", copy(number).string());
}

void MatrixFolder::write_table(const Json& record) const {
  write_atomically(path_ / "results.json", record.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
  write_atomically(path_ / "results.csv", csv_text(record["rows"]));
}

Json read_json_object(const fs::path& file) {
  if (!fs::is_regular_file(file)) return Json::object();
  Json record = Json::parse(std::ifstream(file), nullptr, false);
  return record.is_object() ? record : Json::object();
}

Json run_record(const fs::path& folder, const char* section) {
  const Json part = read_json_object(record_path(folder)).value(section, Json());
  return part.is_object() ? part : Json::object();
}

}  // namespace semipic::matrix
