export default function Settings({ path }: { path: string[] }) {
  return <h1 class="page">Settings {path.join("/")}</h1>;
}
