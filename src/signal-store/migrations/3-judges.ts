export const judges: string[] = [];
