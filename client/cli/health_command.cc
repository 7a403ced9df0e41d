#include "client/cli/command.h"
#include "client/cli/formats/errors.h"
#include "client/cpp/status.h"

namespace sixhop::cli {

Command HealthCommand() {
  return {
      .name = "health",
      .summary = "Check that the server answers",
      .examples = {"sixhop health", "sixhop --address 127.0.0.1:6607 --timeout 1 health"},
      .run =
          [](const Context& context) {
            RETURN_IF_ERROR(context.client.Health());
            context.output.Result(
                {TextField("status", "SERVING")},
                formats::Cat("The server at ", context.client.address(), " is serving."));
            return absl::OkStatus();
          },
  };
}

}  // namespace sixhop::cli
