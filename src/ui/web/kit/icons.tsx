/** Strokes on a grid of 16. */
const PATHS = {
  agent: "M3 5.5h10v7H3zM8 5.5V3M6 8.5v1M10 8.5v1",
  bell: "M3 11.5h10l-1.3-2V6.5a3.7 3.7 0 0 0-7.4 0v3zM6.8 13.7h2.4",
  check: "M3 8.5l3.2 3.2L13 4.5",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  comment: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  down: "M8 3v10M4 9l4 4 4-4",
  edit: "M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8z",
  file: "M3.5 2h6l3 3v9h-9zM9 2v3.5h3.5",
  folder: "M2 3.5h4l1.5 1.7H14v7.3H2z",
  fork: "M8 14V9.5L4 6V2.5M8 9.5L12 6V2.5",
  home: "M2.5 7.5L8 2.5l5.5 5v6h-4v-4h-3v4h-4z",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  picture: "M2 3h12v10H2zM2.5 11.5L6 8l3 3 2-2 2.5 2.5M10.5 6h.01",
  play: "M4.5 3l8 5-8 5z",
  plus: "M8 3v10M3 8h10",
  search: "M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0M10.5 10.5l3 3",
  send: "M8 13V3M4 7l4-4 4 4",
  settings: "M2 5h6M12 5h2M2 11h2M8 11h6M8 5a2 2 0 1 0 4 0 2 2 0 0 0-4 0M4 11a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  snaffle: "M1 8a2.5 2.5 0 1 0 5 0 2.5 2.5 0 0 0-5 0M10 8a2.5 2.5 0 1 0 5 0 2.5 2.5 0 0 0-5 0M6 8h4",
  stop: "M4.5 4.5h7v7h-7z",
  terminal: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  theme: "M2.5 8a5.5 5.5 0 1 0 11 0 5.5 5.5 0 0 0-11 0M8 2.5v11M8 6h5M8 10h5",
  thumbDown: "M5 9l2.5 5c1.5 0 2-1 1.5-4h4.5l-1-7.5H5zM5 2.5H2.5V9H5",
  thumbUp: "M5 7l2.5-5C9 2 9.5 3 9 6h4.5l-1 7.5H5zM5 13.5H2.5V7H5",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H6",
};
export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="glyph" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
