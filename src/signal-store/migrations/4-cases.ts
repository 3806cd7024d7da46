export const cases: string[] = [];
