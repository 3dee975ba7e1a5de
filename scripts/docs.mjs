// Writes the generated pages of the manual. With --check, fails if one is stale.
import "./command-docs.mjs";
import "./protocol-docs.mjs";
