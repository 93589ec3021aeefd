name: template
