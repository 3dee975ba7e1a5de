export const bareEvent = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;

export const namedEvent = (data: { type: string }): string => `event: ${data.type}\n${bareEvent(data)}`;

/** Text in the small pieces that a model streams. */
export const pieces = (text: string): string[] => text.match(/[^]{1,32}/gu) ?? [];
