#include "storage/live_database.h"

namespace sixhop::storage {

std::shared_ptr<Database> LiveDatabase::ForReading() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

absl::StatusOr<std::shared_ptr<Database>> LiveDatabase::ForWriting() {
  std::shared_ptr<Database> database = ForReading();
  if (!database->failed()) return database;

  const std::lock_guard reopening(reopening_);
  database = ForReading();
  if (!database->failed()) return database;
  database->Retire();
  reserve_.BeforeFreeing(0);
  SIXHOP_RETURN_IF_ERROR(reserve_.CheckRoomToOpen());
  SIXHOP_ASSIGN_OR_RETURN(std::shared_ptr<Database> successor,
                          Database::Open(path_, Database::Mode::kExisting, options_));
  reserve_.Fit();
  if (options_.on_warning) options_.on_warning("writes resume after a failure");
  const std::lock_guard lock(mutex_);
  current_ = successor;
  return successor;
}

}  // namespace sixhop::storage
