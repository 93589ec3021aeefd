name: frozen
