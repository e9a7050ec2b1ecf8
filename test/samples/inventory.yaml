all:
  vars:
    ansible_user: Administrator
  children:
    win:
      hosts:
        web[01:03].example.com:
        db:
          ansible_host: 198.18.0.9
          ansible_user: CORP\sql
      children:
        build:
          vars:
            ansible_user: builder
          hosts:
            ci-[a:b]:
    linux:
      hosts:
        bastion:
