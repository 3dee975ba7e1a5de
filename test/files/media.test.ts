import sharp from "sharp";
import { expect, test } from "vitest";
import { createProject, read } from "../support/project.ts";
import { results, views } from "./support.ts";

const canvas = (width, height, more = {}) =>
  sharp({ create: { width, height, channels: 3, background: "teal", ...more } });
const mediaIn = (request) =>
  request.blocks.flatMap(({ kind, text }) => (kind === "media" ? [Buffer.from(text, "base64")] : []));
const shapeOf = async (bytes) => {
  const { format, width, height, exif } = await sharp(bytes).metadata();
  return `${format} ${width}x${height}${exif ? " exif" : ""}`;
};

/** A PDF with a page for each entry: some words, or a JPEG of 60 by 40 pixels. */
function pdfOf(pages) {
  const stream = (head, data) => `<< ${head} /Length ${data.length} >>\nstream\n${data}\nendstream`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${3 + 3 * n} 0 R`).join(" ")}] >>`,
    ...pages.flatMap((page, n) => {
      const isText = typeof page === "string";
      const resource = `/${isText ? "Font" : "XObject"} << /X ${5 + 3 * n} 0 R >>`;
      const picture =
        "/Subtype /Image /Width 60 /Height 40 /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode";
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 400] /Contents ${4 + 3 * n} 0 R /Resources << ${resource} >> >>`,
        stream("", isText ? `BT /X 12 Tf 20 300 Td (${page}) Tj ET` : "600 0 0 400 0 0 cm /X Do"),
        isText ? "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>" : stream(picture, page.toString("latin1")),
      ];
    }),
  ];
  const body = objects.map((object, n) => `${n + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`, "latin1");
}

test("pictures are scaled, turned upright and converted, and a plain one goes as it is", async () => {
  const project = createProject();
  const noise = { type: "gaussian", mean: 128, sigma: 60 };
  const pictures = {
    "plain.png": canvas(40, 30).png(),
    "wide.png": canvas(2600, 1300).png(),
    "turned.jpg": canvas(40, 30).withMetadata({ orientation: 6 }).jpeg(),
    "misnamed.txt": canvas(40, 30).tiff(),
    "heavy.png": canvas(900, 900, { noise }).png(),
  };
  for (const [name, picture] of Object.entries(pictures)) project.put(name, await picture.toBuffer());
  const run = await project.play([Object.keys(pictures).map((name) => read(name))]);
  const sent = mediaIn(run.requests[1]);

  expect(await Promise.all(sent.map(shapeOf))).toEqual([
    "png 40x30",
    "png 2000x1000",
    "jpeg 30x40",
    "png 40x30",
    "jpeg 900x900",
  ]);
  expect(sent[0]).toEqual(project.bytes("plain.png"));
  expect(sent[4].length).toBeLessThan(2 ** 20);
  expect(run.result(1).text).toContain("2600x1300, scaled to 2000x1000");
  expect(views(project).map(({ type }) => type)).toEqual(Array(5).fill("image"));
});

test("a damaged picture is never sent", async () => {
  const project = createProject();
  const whole = await canvas(200, 200, { noise: { type: "gaussian" } })
    .png()
    .toBuffer();
  project.put("cut.png", whole.subarray(0, whole.length / 2));
  const run = await project.play([read("cut.png")]);
  const attached = await project.play([], { args: ["--image", "cut.png"] });

  expect(run.result(0).text).toMatch(/cut\.png cannot be read as a picture/);
  expect(mediaIn(run.requests[1])).toEqual([]);
  expect([attached.code, attached.requests.length]).toEqual([2, 0]);
  expect(attached.stderr).toMatch(/cut\.png cannot be read as a picture/);
});

test("--image attaches pictures and PDFs", async () => {
  const project = createProject();
  project.put("shot.webp", await canvas(1000, 4000).webp().toBuffer());
  project.put("bill.pdf", pdfOf(["Total 42"]));
  const { requests } = await project.play([], { args: ["--image", "shot.webp", "--image", "bill.pdf"] });

  expect(await Promise.all(mediaIn(requests[0]).map(shapeOf))).toEqual(["png 500x2000"]);
  expect(requests[0].text).toMatch(/bill\.pdf[^]*Total 42[^]*Do the task/);
});

test("a PDF is read as text by page, and a scanned page as a picture", async () => {
  const project = createProject();
  project.put("a.pdf", pdfOf(["Apples", "Barley", await canvas(60, 40).jpeg().toBuffer()]));
  const run = await project.play([read("a.pdf", { offset: 2, limit: 1 }), read("a.pdf")]);

  expect(run.result(0).text).toMatch(/^\[Page 2]\nBarley\s+\[3 pages in all\. Next: offset=3\.]$/);
  expect(run.result(1).text).toMatch(/Apples[^]*Barley[^]*\[Page 3]/);
  expect(await Promise.all(mediaIn(run.requests[2]).map(shapeOf))).toEqual(["png 60x40"]);
  expect(run.stdout).toBe("Done.\n");
});

test("a broken PDF and a page past the end are plain errors", async () => {
  const project = createProject();
  project.put("broken.pdf", "%PDF-1.4\nnothing more");
  project.put("one.pdf", pdfOf(["Only"]));
  expect(await results(project, [read("broken.pdf"), read("one.pdf", { offset: 2 })])).toEqual([
    expect.stringMatching(/^!broken\.pdf cannot be read as a PDF/),
    "!one.pdf has only 1 page.",
  ]);
});

test("with 30 large pictures in the history, a refusal for size does not end the conversation", async () => {
  const project = createProject();
  const picture = await canvas(2600, 260).png().toBuffer();
  const names = Array.from({ length: 30 }, (_, n) => `${n}.png`);
  for (const name of names) project.put(name, picture);
  const picky = (request) =>
    mediaIn(request).length > 20
      ? { status: 413, message: "Request exceeds the maximum allowed number of bytes." }
      : "Seen.";
  const run = await project.play([names.map((name) => read(name))], { otherwise: picky });
  const next = await project.play([], { args: ["--continue"], otherwise: picky });

  expect(await Promise.all(mediaIn(run.requests[1]).map(shapeOf))).toEqual(Array(30).fill("png 2000x200"));
  expect([run.stdout, next.stdout]).toEqual(["Seen.\n", "Seen.\n"]);
});
