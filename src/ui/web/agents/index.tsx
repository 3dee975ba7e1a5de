export default function Agents({ path }: { path: string[] }) {
  return <h1 class="page">Agents {path.join("/")}</h1>;
}
