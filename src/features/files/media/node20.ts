// What PDF.js uses from Node 22.
import "core-js/stable/array-buffer/transfer-to-fixed-length.js";
import "core-js/stable/iterator/index.js";
