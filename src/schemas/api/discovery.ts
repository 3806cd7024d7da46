export const discoveryRoutes = {};
