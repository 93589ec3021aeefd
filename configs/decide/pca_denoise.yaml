components: 16
