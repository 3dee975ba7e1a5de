export default {
  settings: { type: "object", properties: { zone: { type: "string", default: "UTC" } } },
  setup(api, { zone }) {
    const now = () => `${new Date().toLocaleString("sv", { timeZone: zone })} ${zone}`;
    const input = { type: "object", properties: {} };
    api.tool({ name: "clock", description: "The date and time", input, effects: () => [], run: now });
    api.command({ name: "clock", description: "Show the date and time", run: now });
  },
  routes: [{ method: "GET", path: "/clock", handle: () => Response.json({ now: Date.now() }) }],
};
