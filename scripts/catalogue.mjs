export function writeCatalogue() {}
