#pragma once

#include <memory>

#include "server/cluster/errand.h"
#include "server/cluster/links.h"

namespace sixhop::server {

// The replies of an errand that streams them. Until the first has come, it tries other replicas as
// a unary errand does. One thread uses it at a time.
class PeerStream {
 public:
  // The links, the errand's request and the cancellation must outlive it.
  PeerStream(Links& links, Errand errand, const Cancellation& cancellation);
  ~PeerStream();

  // Replaces `response`. False after the last one.
  absl::StatusOr<bool> Read(Message& response);

 private:
  class Attempt;

  Links& links_;
  Errand errand_;
  const Cancellation& cancellation_;
  std::unique_ptr<Attempt> attempt_;
  bool begun_ = false;
  bool ended_;
};

}  // namespace sixhop::server
