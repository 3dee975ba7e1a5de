// A session's changes, files and terminal.

export const WORKSPACE_METHODS = {};
