// The methods of SearchService that hash vectors.
#pragma once

#include "server/service.h"

namespace sixhop::server {

Method SketchMethod();
Method FindDuplicatesMethod();

}  // namespace sixhop::server
