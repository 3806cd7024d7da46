export const alertRoutes = {};
