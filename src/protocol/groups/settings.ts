// Settings, as forms.

export const SETTINGS_METHODS = {};
