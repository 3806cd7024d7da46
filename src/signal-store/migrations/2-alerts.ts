export const alerts: string[] = [];
