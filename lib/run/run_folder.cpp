#include "lib/run/run_folder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <fstream>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"
#include "lib/io/checkpoint.hpp"
#include "lib/io/snapshot.hpp"
#include "lib/run/solve_outputs.hpp"

namespace semipic {
namespace {

bool is_diagnostic_table(const Path& file) {
  constexpr std::string_view header = "step,time,";
  std::string start(header.size(), '\0');
  return file.extension() == ".csv" && std::ifstream(file).read(start.data(), header.size()) &&
         start == header;
}

bool is_present(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

bool holds_matrix(const Path& folder) {
  return is_present(folder / "results.json") && is_present(folder / "runs");
}

}  // namespace

void on_rank_zero(const Communicator& communicator, const std::function<void()>& work) {
  ExitStatus status = ExitStatus::done;
  std::string message;
  try {
    if (communicator.rank() == 0) work();
  } catch (const Error& error) {
    message = error.what();
    status = error.status();
  }
  status = broadcast_value(communicator, status);
  if (status == ExitStatus::done) return;
  message = broadcast_sequence(communicator, message);
  if (status == ExitStatus::bad_input) throw BadInput(message);
  if (status == ExitStatus::unsupported) throw Unsupported(message);
  throw Failure(message);
}

RunFolder::RunFolder(const Path& path, FolderUse use) : path_(path) {
  if (holds_matrix(path))
    throw BadInput(path.string() + " holds a matrix; choose another folder for the run");
  if (use == FolderUse::resume && results().empty()) {
    throw BadInput(path.string() +
                   " holds no run and no checkpoint to resume; leave out --resume to start one");
  }
  create_folder(path);
  if (!lock_.emplace(path, O_RDONLY | O_DIRECTORY).try_lock()) {
    throw BadInput("another run is writing to " + path.string() + "; wait for it, or choose another folder");
  }
  if (use == FolderUse::fresh && !results().empty()) {
    throw BadInput(
        path.string() +
        " already holds results; use --resume to go on, --overwrite to replace them, or another folder");
  }
}

std::vector<Path> RunFolder::results() const {
  // Checkpoints come first, so that a kill during `clear` cannot leave one without the history before it.
  std::vector<Path> files;
  for (const FileSeries& series : {checkpoint_series(path_), snapshot_series(path_)}) {
    for (const std::int64_t step : series.steps()) files.push_back(series.path_of(step));
  }
  std::ranges::copy(detail::system_files(path_), std::back_inserter(files));
  for (const Path& file : files_in(diagnostics_folder(path_))) {
    if (is_diagnostic_table(file)) files.push_back(file);
  }
  for (const Path& file :
       {detail::convergence_path(path_), timeline_path(path_), history_path(path_), record_path(path_)}) {
    if (is_present(file)) files.push_back(file);
  }
  return files;
}

void RunFolder::protect(const Path& input, const std::string& key) const {
  std::error_code absent;
  const auto is_input = [&](const Path& file) { return std::filesystem::equivalent(file, input, absent); };
  if (input.empty() || std::ranges::none_of(results(), is_input)) return;
  throw BadInput(key + ": " + input.string() +
                 " is one of the results that this run would replace; choose another folder for the run");
}

void RunFolder::clear() const {
  // A report beside a run was drawn from it, and would now mislead.
  if (is_present(record_path(path_))) remove_file(path_ / "report.html");
  for (const Path& file : results()) remove_file(file);
  remove_after(-1);
}

void RunFolder::remove_after(std::int64_t step) const {
  remove_file(timeline_path(path_) += ".part");
  checkpoint_series(path_).remove_after(step);
  snapshot_series(path_).remove_after(step);
  for (const Path& file : detail::system_files(path_, step)) remove_file(file);
}

}  // namespace semipic
