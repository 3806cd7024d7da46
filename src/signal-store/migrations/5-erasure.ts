export const erasure: string[] = [];
