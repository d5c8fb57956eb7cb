// The worker's standard input is a socket. A request is the log's path and the arguments, each ended by a
// zero byte, and then one more zero. The reply is one byte, the exit status.
#include "experiments/app/campaign/worker.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <iostream>

#include "lib/core/error.hpp"

namespace semipic::matrix {
namespace {

/// Empty once the parent has hung up.
std::vector<std::string> read_request() {
  std::vector<std::string> words;
  for (std::string word; std::getline(std::cin, word, '\0');) {
    if (word.empty()) return words;
    words.push_back(word);
  }
  return {};
}

void send_output_to(const std::string& log) {
  const RawDescriptor file(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.number() < 0) throw Failure("cannot write " + log);
  dup2(file.number(), STDOUT_FILENO);
  dup2(file.number(), STDERR_FILENO);
}

}  // namespace

Worker::Worker(const Invocation& invocation) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure("cannot open a channel to a worker process");
  }
  socket_ = RawDescriptor(ends[0]);
  process_.emplace(invocation, RawDescriptor(ends[1]));
}

void Worker::submit(const std::vector<std::string>& arguments, const std::filesystem::path& log) {
  std::string request = log.string() + '\0';
  for (const std::string& argument : arguments) request += argument + '\0';
  request += '\0';
  // If this fails the worker is dead, which `poll` reports.
  send(socket_.number(), request.data(), request.size(), MSG_NOSIGNAL);
}

std::optional<Ending> Worker::poll() {
  unsigned char status = 0;
  if (recv(socket_.number(), &status, 1, MSG_DONTWAIT) == 1) return Ending{.status = status};
  return process_->poll();
}

void serve_commands(const std::function<int(int argc, char** argv)>& run) {
  for (auto words = read_request(); !words.empty(); words = read_request()) {
    send_output_to(words.front());
    words.front() = "semipic";
    const auto status =
        static_cast<unsigned char>(run(static_cast<int>(words.size()), null_terminated(words).data()));
    std::fflush(nullptr);
    send(STDIN_FILENO, &status, 1, MSG_NOSIGNAL);
  }
}

}  // namespace semipic::matrix
