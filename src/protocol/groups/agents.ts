// Folder agents.

export const AGENT_METHODS = {};
