# $(call link_from,FOLDERS) links with the libraries there, and lets the executable find them by itself.
# An old-style rpath also serves the libraries that these libraries need.
link_from = $(foreach folder,$(filter-out $(system_folders),$(call unique,$(abspath $(1)))),\
    -L$(folder) -Xlinker -rpath=$(folder) -Xlinker --disable-new-dtags)

# The compiler looks in the system's own folders by itself, and naming them would change its order.
system_folders := /usr/lib /usr/lib64 /usr/lib/%-linux-gnu /lib /lib64 /lib/%-linux-gnu
unique = $(if $(1),$(firstword $(1)) $(call unique,$(filter-out $(firstword $(1)),$(1))))
