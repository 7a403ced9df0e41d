// A backup's bytes as the messages of a stream.
#pragma once

#include <utility>

#include "core/engine/backup.h"
#include "server/service.h"
#include "sixhop/v1/admin.pb.h"

namespace sixhop::server {

inline BackupSink SinkOf(Writer<v1::BackupResponse> writer) {
  return [writer, response = v1::BackupResponse()](std::string_view piece,
                                                   uint64_t point_count) mutable {
    response.mutable_chunk()->assign(piece);
    response.set_point_count(point_count);
    return writer.Write(response);
  };
}

// The chunk of `message`, and then those of the messages that the reader puts there. Both must
// outlive it.
template <class AnyReader, class Piece>
Store::ChunkSource SourceOf(AnyReader& reader, Piece& message) {
  return [&]() -> absl::StatusOr<std::string> {
    while (message.chunk().empty()) {
      SIXHOP_ASSIGN_OR_RETURN(const bool more, reader.Read(message));
      if (!more) return std::string();
    }
    return std::exchange(*message.mutable_chunk(), {});
  };
}

}  // namespace sixhop::server
