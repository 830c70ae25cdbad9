# Where otf2-devel is not to be had, build with --without otf2.
%bcond_without otf2

# For a build host without systemd's macros.
%{!?_unitdir:%global _unitdir %{_prefix}/lib/systemd/system}
%{!?_sysusersdir:%global _sysusersdir %{_prefix}/lib/sysusers.d}
%{!?_udevrulesdir:%global _udevrulesdir %{_prefix}/lib/udev/rules.d}

# Plugins are no libraries for other packages.
%global __provides_exclude_from ^%{_libdir}/%{name}/

Name:           hca-exporter
Version:        0.2.0
Release:        1%{?dist}
Summary:        Health of RDMA adapters and OpenMP jobs, for Prometheus and SNMP
License:        Apache-2.0
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make systemd-rpm-macros
BuildRequires:  libunistring-devel net-snmp-devel
BuildRequires:  pkgconfig(gnutls) pkgconfig(jansson) pkgconfig(libcap) pkgconfig(libcrypt)
BuildRequires:  pkgconfig(sqlite3)
BuildRequires:  pkgconfig(libcurl) pkgconfig(libibmad) pkgconfig(libibumad)
BuildRequires:  pkgconfig(lldpctl)
BuildRequires:  pkgconfig(libmnl) pkgconfig(libseccomp) pkgconfig(ncursesw) pkgconfig(yaml-0.1)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  pkgconfig(libdw) libstdc++-devel
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.72
%if %{with otf2}
BuildRequires:  otf2-devel
%endif
Requires(post): systemd

%description
A daemon for cluster nodes that samples the error and traffic counters of
InfiniBand and RoCE adapters and the state of OpenMP jobs, and serves totals,
rates and verdicts over HTTP and SNMP. It comes with hcactl, a node health
check and live view, and with Grafana dashboards and alerting rules.

%package fabric
Summary:        InfiniBand fabric checks for hca-exporter
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description fabric
The fabric collector and the command "hcactl topology" compare a fabric with
its cabling plan, and read the counters of every switch port. One or two hosts
of a cluster need this package.

%if %{with otf2}
%package otf2
Summary:        OTF2 trace summaries and export for hca-exporter
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description otf2
The otf2 collector and the command "hcactl trace" summarise the traces of
parallel runs, and write the daemon's recent samples as a trace.
%endif

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name} --enable-fabric --%{?with_otf2:enable}%{!?with_otf2:disable}-otf2
%make_build

%install
%make_install
install -D -m 644 packaging/systemd/hca-exporter.default %{buildroot}%{_sysconfdir}/default/%{name}

%post
systemd-sysusers %{_sysusersdir}/%{name}.conf
if [ -S /run/udev/control ]; then
    udevadm control --reload && udevadm trigger --subsystem-match=infiniband_mad || :
fi
%{?systemd_post:%systemd_post %{name}.service}

%preun
%{?systemd_preun:%systemd_preun %{name}.socket %{name}.service}

%postun
%{?systemd_postun_with_restart:%systemd_postun_with_restart %{name}.service}

%files
%license LICENSE
%doc %{_docdir}/%{name}
%config(noreplace) %{_sysconfdir}/default/%{name}
%{_bindir}/*
%{_includedir}/%{name}
%{_libdir}/%{name}
%{_libexecdir}/%{name}
%{_datadir}/%{name}
%{_datadir}/bash-completion/completions/*
%{_datadir}/snmp/mibs/*
%{_mandir}/man?/*
%{_unitdir}/*
%{_sysusersdir}/*
%{_udevrulesdir}/*
%exclude %{_libdir}/%{name}/ibnl
%exclude %{_libdir}/%{name}/plugins/fabric.so
%exclude %{_libexecdir}/%{name}/hcactl-topology
%if %{with otf2}
%exclude %{_libdir}/%{name}/plugins/otf2.so
%exclude %{_libexecdir}/%{name}/hcactl-trace

%files otf2
%{_libdir}/%{name}/plugins/otf2.so
%{_libexecdir}/%{name}/hcactl-trace
%endif

%files fabric
%{_libdir}/%{name}/ibnl
%{_libdir}/%{name}/plugins/fabric.so
%{_libexecdir}/%{name}/hcactl-topology
