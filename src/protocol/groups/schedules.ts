// Schedules and reminders.

export const SCHEDULE_METHODS = {};
