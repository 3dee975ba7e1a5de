// Decisions only: nothing here connects.
import { expect, test } from "vitest";
import { askedAs, routeFor } from "../../src/exec/network/addresses.ts";

const PUBLIC = "203.0.113.7";
const OWN = "198.51.100.9";
const route = (host, ...addresses) => routeFor(host, addresses, [OWN]);

test.for([
  ["127.0.0.1", "localhost"],
  ["127.8.8.8", "localhost"],
  ["0.0.0.0", "localhost"],
  ["::", "localhost"],
  ["::1", "localhost"],
  ["::ffff:127.0.0.1", "localhost"],
  ...[
    "10.1.2.3",
    "172.31.0.1",
    "192.168.1.1",
    "100.100.1.1",
    "169.254.7.7",
    "fd12::1",
    "fe80::1",
    "::ffff:a01:203",
    OWN,
  ].map((address) => [address, address]),
])("a name that leads to %s is asked about again, as %s", ([address, alsoAsk]) => {
  expect(route("shop.example", address)).toEqual({ addresses: [address], alsoAsk });
});

test("a name with public addresses uses only those, unasked", () => {
  expect(route("shop.example", "10.0.0.1", PUBLIC, "2001:db8::1")).toEqual({ addresses: [PUBLIC, "2001:db8::1"] });
});

test("the second question covers only the address that it names", () => {
  expect(route("shop.example", "10.0.0.1", "10.0.0.2", "::1")).toEqual({
    addresses: ["10.0.0.1"],
    alsoAsk: "10.0.0.1",
  });
});

test("an address, or localhost, has been asked about as what it is", () => {
  expect(route("10.0.0.1", "10.0.0.1")).toEqual({ addresses: ["10.0.0.1"] });
  expect(route("localhost", "::1", "127.0.0.1")).toEqual({ addresses: ["::1", "127.0.0.1"] });
  expect(["127.0.0.2", "::1", "127.0.0.1.example"].map(askedAs)).toEqual([
    "localhost",
    "localhost",
    "127.0.0.1.example",
  ]);
});
