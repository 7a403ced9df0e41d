// Who may call what. The first tests walk the API's descriptors, so they cover a new method too.
#include <gmock/gmock.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "absl/strings/str_cat.h"
#include "tests/server/served_fixture.h"

namespace sixhop::test {
namespace {

namespace protobuf = google::protobuf;
using testing::AllOf;
using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const auto kDenied = StartsWith("PERMISSION_DENIED");

std::vector<const protobuf::MethodDescriptor*> AllMethods() {
  std::vector<const protobuf::MethodDescriptor*> methods;
  for (const server::Service& service : server::AllServices()) {
    const auto* type = protobuf::DescriptorPool::generated_pool()->FindServiceByName(service.name);
    for (int i = 0; i < type->method_count(); ++i) methods.push_back(type->method(i));
  }
  return methods;
}

// Each way for a message to name a collection, as text with "@" in the place of the name.
std::vector<std::string> NamingFields(const protobuf::Descriptor& type) {
  std::vector<std::string> fields;
  for (int i = 0; i < type.field_count(); ++i) {
    const protobuf::FieldDescriptor& field = *type.field(i);
    const std::string& name = field.name();
    // The operations of a Batch go to its collection.
    if (field.message_type() != nullptr && name != "operations") {
      for (const std::string& inner : NamingFields(*field.message_type())) {
        fields.push_back((name + " { ").append(inner).append(" }"));
      }
    } else if (field.type() == protobuf::FieldDescriptor::TYPE_STRING &&
               (name == "name" || name == "alias" || name.contains("collection"))) {
      fields.push_back(name + ": '@'");
    }
  }
  return fields;
}

std::string Naming(std::string field, const std::string& name) {
  return field.replace(field.find('@'), 1, name);
}

// Besides "c" there is "secret", with the aliases "to-c" and "to-secret".
class Keyed : public ServedFixture {
 protected:
  Keyed() {
    Create("secret");
    Call(kUpdateAliases,
         "changes { alias: 'to-c' collection: 'c' } "
         "changes { alias: 'to-secret' collection: 'secret' }");
    Serve({.keys = &keys_});
  }
  ~Keyed() override { server_.reset(); }

  std::string Create(const std::string& name) const {
    return Call(kCreate, "name: '" + name + "' dimension: 2 metric: METRIC_L2");
  }

  server::Keyring keys_{server::ParseKeys("root admin\nwriter read-write\nreader read-only\n"
                                          "tenant admin c to-secret mine-*")
                            .value()};
};

TEST_F(Keyed, EveryMethodNeedsAKey) {
  for (const std::string key : {"", "wrong"}) {
    key_ = key;
    for (const auto* method : AllMethods()) {
      EXPECT_THAT(Call(method->full_name(), ""), StartsWith("UNAUTHENTICATED")) << method->name();
      // It is not parsed.
      EXPECT_TRUE(IsUnauthenticated(CallBytes(method->full_name(), "\xFF").status()));
    }
  }
}

TEST_F(Keyed, EveryMethodThatChangesAnythingNeedsMoreThanReading) {
  for (const auto* method : AllMethods()) {
    SCOPED_TRACE(method->full_name());
    const bool reads =
        method->options().idempotency_level() == protobuf::MethodOptions::NO_SIDE_EFFECTS;
    const auto passes = [&](const char* key) {
      key_ = key;
      const absl::Status status = CallBytes(method->full_name(), "").status();
      EXPECT_FALSE(IsUnauthenticated(status) || IsUnimplemented(status)) << status;
      return !IsPermissionDenied(status);
    };
    EXPECT_EQ(passes("reader"), reads);
    EXPECT_EQ(passes("writer"), reads || method->service()->name() == "PointService");
    EXPECT_TRUE(passes("root"));
  }
}

TEST_F(Keyed, EveryNameOfEveryMethodMustBeCovered) {
  key_ = "tenant";
  for (const auto* method : AllMethods()) {
    if (method->service()->name() == "ClusterService") {
      EXPECT_THAT(Call(method->full_name(), ""), AllOf(kDenied, HasSubstr("not limited")));
      continue;
    }
    const std::vector<std::string> fields = NamingFields(*method->input_type());
    if (fields.empty()) {
      EXPECT_THAT(method->name(), AnyOf("List", "GetServerInfo"));
      EXPECT_THAT(Call(method->full_name(), ""), Not(HasSubstr("secret")));
    }
    for (const std::string& field : fields) {
      // The other names are covered, so this one must be the cause.
      for (const std::string name : {"secret", "to-secret", "missing"}) {
        std::string request;
        if (method->name() == "UpdateAliases") {
          request = Naming(field, name);
          request.insert(request.size() - 1,
                         field.contains("alias") ? "collection: 'c'" : "alias: 'mine-1'");
        } else {
          for (const auto& each : fields) request += Naming(each, each == field ? name : "c") + ' ';
        }
        EXPECT_EQ(Call(method->full_name(), request),
                  "PERMISSION_DENIED: the API key does not cover collection \"" + name + '"')
            << method->name() << ' ' << request;
      }
    }
  }
}

TEST_F(Keyed, LimitedKeyWorksWithinItsLimits) {
  key_ = "tenant";
  EXPECT_EQ(Call(kCount, "collection: 'to-c'"), "count: 3");
  EXPECT_THAT(Call(kSearch, "collection: 'to-c' id: 'a'"), StartsWith("hits"));
  EXPECT_THAT(Call(kCount, "collection: 'mine-1'"), StartsWith("NOT_FOUND"));
  EXPECT_THAT(Create("mine-1"), StartsWith("collection"));
  EXPECT_EQ(Call(kUpdateAliases, "changes { alias: 'mine-2' collection: 'mine-1' }"), "");
  EXPECT_EQ(Call(kCount, "collection: 'mine-2'"), "");
  EXPECT_THAT(Call(kUpdateAliases, "changes { alias: 'to-secret' }"), kDenied);
  EXPECT_THAT(Call(kBatch,
                   "collection: 'c' operations { upsert { collection: 'secret' "
                   "points { id: 'p' } } }"),
              StartsWith("INVALID_ARGUMENT"));
  EXPECT_EQ(Call(kDrop, "name: 'mine-1'"), "");
}

// The alias could be removed before the collection takes its name.
TEST_F(Keyed, NewCollectionNeedsItsOwnNameCovered) {
  key_ = "tenant";
  EXPECT_THAT(Create("to-c"), kDenied);
  EXPECT_THAT(Call("sixhop.v1.AdminService.Restore", "collection: 'to-c'"), kDenied);
}

TEST_F(Keyed, ListingPagesOverWhatTheKeyCovers) {
  key_ = "root";
  for (const char* name : {"a", "hidden", "mine-1"}) Create(name);
  key_ = "tenant";
  const auto only = [](const std::string& name) {
    return AllOf(StartsWith("collections { name: \"" + name + '"'),
                 Not(HasSubstr("} collections")));
  };
  EXPECT_THAT(Call(kList, "limit: 1"), AllOf(only("c"), testing::EndsWith("next_after: \"c\"")));
  EXPECT_THAT(Call(kList, "limit: 1 after: 'c'"),
              AllOf(only("mine-1"), Not(HasSubstr("next_after"))));
}

TEST_F(Keyed, AliasThatMovesWhileACallWaitsIsCheckedAgain) {
  Serve({.limits = {}, .keys = &keys_});
  key_ = "tenant";
  HoldAt(MemoryStore::Call::kReadPayloads);
  auto running = CallLater(kGet, "collection: 'c' ids: 'a'");
  ASSERT_TRUE(gate_.AwaitHeld());
  auto waiting = CallLater(kSearch, "collection: 'to-c' id: 'a' options { k: 10000 }");
  ASSERT_TRUE(AwaitQueued(server::Lane::kRead, 1));
  ASSERT_TRUE(engine_->UpdateAliases({{{"to-c", "secret"}}}).ok());
  gate_.Open();
  EXPECT_THAT(running.get(), StartsWith("points"));
  EXPECT_THAT(waiting.get(), kDenied);
}

TEST_F(Keyed, HealthNeedsNoKeyButReadsNoRequestWithoutOne) {
  EXPECT_EQ(Call(kHealthCheck, "service: 'other'"), "status: SERVING");
  key_ = "reader";
  EXPECT_THAT(Call(kHealthCheck, "service: 'other'"), StartsWith("NOT_FOUND"));
}

TEST_F(Keyed, ReflectionNeedsAKey) {
  const std::string method = "grpc.reflection.v1alpha.ServerReflection.ServerReflectionInfo";
  const std::string list_services("\x3A\x00", 2);
  EXPECT_TRUE(IsUnauthenticated(CallBytes(method, list_services).status()));
  key_ = "tenant";
  EXPECT_THAT(CallBytes(method, list_services).value(), HasSubstr("sixhop.v1.PointService"));
}

class KeyedDuringACall : public Keyed {
 protected:
  std::string CallWhileKeysBecome(const std::string& method, const std::string& keys) {
    key_ = "tenant";
    // Enough for Verify to ask on its way whether it should go on.
    std::string points;
    for (int id = 0; id < 5'000; ++id) absl::StrAppend(&points, " points { id: '", id, "' }");
    EXPECT_EQ(Call(kUpsert, "collection: 'c'" + points), "changed: 5000");
    HoldAt(MemoryStore::Call::kScanRows);
    auto running = CallLater("sixhop.v1.AdminService." + method, "collection: 'c'");
    EXPECT_TRUE(gate_.AwaitHeld());
    keys_.Replace(server::ParseKeys(keys).value());
    gate_.Open();
    return running.get();
  }
};

TEST_F(KeyedDuringACall, RemovingItsKeyEndsIt) {
  EXPECT_THAT(CallWhileKeysBecome("Backup", "root admin"), StartsWith("UNAUTHENTICATED"));
}

TEST_F(KeyedDuringACall, NarrowingItsKeyEndsIt) {
  EXPECT_THAT(CallWhileKeysBecome("Verify", "tenant admin to-secret mine-*"), kDenied);
}

TEST_F(KeyedDuringACall, AKeyThatStillAllowsItDoesNot) {
  EXPECT_THAT(CallWhileKeysBecome("Verify", "tenant read-only c to-* mi*"),
              HasSubstr("point_count: 5003"));
}

TEST_F(Keyed, ReplacedKeysHoldFromTheNextCall) {
  key_ = "reader";
  EXPECT_EQ(Call(kCount, "collection: 'c'"), "count: 3");
  keys_.Replace({});
  EXPECT_THAT(Call(kCount, "collection: 'c'"), StartsWith("UNAUTHENTICATED"));
}

}  // namespace
}  // namespace sixhop::test
