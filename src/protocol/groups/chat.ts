// Chat gateways.

export const CHAT_METHODS = {};
