export const statusRoutes = {};
