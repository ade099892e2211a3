"""One privacy request across several stores. Each store does its part under the same decision id."""
