export const dispatchRoutes = {};
