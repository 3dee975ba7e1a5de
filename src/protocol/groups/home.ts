// The web UI's home.

export const HOME_METHODS = {};
