apiVersion: 1
providers:
  - name: sixhop
    type: file
    options:
      path: /etc/sixhop/dashboards
