// Swagger UI. Its calls carry the session's CSRF token, so a user who is signed in needs no other.

import { getElement } from "./page.js";

addEventListener("DOMContentLoaded", () => {
  SwaggerUIBundle({
    domNode: getElement("swagger"),
    url: getElement("swagger").dataset.spec,
    validatorUrl: null,
    defaultModelsExpandDepth: -1,
    requestInterceptor(request) {
      const token = document.querySelector('meta[name="csrf-token"]');
      if (token && request.method !== "GET") request.headers["X-CSRFToken"] = token.content;
      return request;
    },
  });
});
